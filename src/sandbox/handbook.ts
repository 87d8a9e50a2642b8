/** Invented rules of an invented team, so that the default bot has something to search in the sandbox. */
export const handbook = [
  {
    title: "Sample handbook: travel",
    text: [
      "You can spend up to $180 a night on a hotel, breakfast included.",
      "Take the train for journeys under four hours, and fly economy otherwise.",
      "Hand in receipts within 30 days. Expenses are repaid with the next salary.",
    ].join("\n\n"),
  },
  {
    title: "Sample handbook: leave",
    text: [
      "Everyone has 25 days of paid leave a year, and may carry five over.",
      "Ask your team lead two weeks ahead for leave of more than three days.",
    ].join("\n\n"),
  },
  {
    title: "サンプル社内規程: 出張",
    text: [
      "出張の宿泊費の上限は、朝食込みで 1 泊 15,000 円です。",
      "4 時間未満の移動には鉄道を使い、それ以上はエコノミークラスを利用します。",
      "領収書は 30 日以内に提出してください。経費は翌月の給与と合わせて精算します。",
    ].join("\n\n"),
  },
  {
    title: "サンプル社内規程: 休暇",
    text: [
      "有給休暇は年 25 日で、5 日まで翌年に繰り越せます。",
      "4 日以上の休暇は、2 週間前までにチームリーダーへ申請してください。",
    ].join("\n\n"),
  },
];
