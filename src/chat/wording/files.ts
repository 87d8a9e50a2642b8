import { bilingual } from "./language.ts";

export const fileWords = bilingual(
  {
    unusable: (name: string, why: string) => `I could not use ${name}: ${why}`,
    why: {
      "no-text": "it has no text that I can read. If it is a scan, run OCR on it first.",
      password: "it needs a password. Send a copy without one.",
      damaged: "it is damaged. Save it again and resend it.",
      "unsupported-format": "I do not read its format. Save it as PDF, DOCX, XLSX, PPTX or text.",
      "too-large": "it is too large. Send it in parts.",
      "too-slow": "reading it took too long. Send it in parts.",
      "too-many": "one message can have at most ten files. Send it separately.",
      download:
        "I could not download it. Check the file's permissions, and that I may read files (files:read on Slack).",
      model: "the model that I use does not take this kind of file.",
    },
    pagesUnread: (name: string, pages: string) => `I could not read these pages of ${name}: ${pages}`,
    partlyRead: (name: string) => `${name} is too long, so I have read only part of it. Send the part that matters.`,
    notUploaded: (name: string) => `I made ${name}, but was not allowed to upload it here.`,
  },
  {
    unusable: (name, why) => `${name} は使えませんでした。${why}`,
    why: {
      "no-text": "読み取れる文字がありません。スキャン画像の場合は、先に OCR をかけてください。",
      password: "パスワードで保護されています。保護を外したものを送ってください。",
      damaged: "ファイルが壊れています。保存し直して送ってください。",
      "unsupported-format": "対応していない形式です。PDF、DOCX、XLSX、PPTX またはテキストで保存してください。",
      "too-large": "大きすぎます。分割して送ってください。",
      "too-slow": "読み取りに時間がかかりすぎました。分割して送ってください。",
      "too-many": "1 通のメッセージで扱えるファイルは 10 件までです。別に送ってください。",
      download:
        "ダウンロードできませんでした。ファイルの共有設定と、ボットの権限（Slack では files:read）を確認してください。",
      model: "使用中のモデルはこの種類のファイルに対応していません。",
    },
    pagesUnread: (name, pages) => `${name} の次のページは読み取れませんでした: ${pages}`,
    partlyRead: (name) => `${name} は長すぎるため、一部だけ読みました。必要な部分を送ってください。`,
    notUploaded: (name) => `${name} を作成しましたが、ここにはアップロードできませんでした。`,
  },
);
