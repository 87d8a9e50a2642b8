/** Pairs two wordings of the same shape. Any locale but Japanese gets English. */
export function bilingual<Words>(en: Words, ja: NoInfer<Words>): (locale: string | undefined) => Words {
  return (locale) => (isJapanese(locale) ? ja : en);
}

export function isJapanese(locale: string | undefined): boolean {
  return /^ja\b/i.test(locale ?? "");
}
