import type { Language } from "../panels/contract";

/** Finds the user's own form of a language, such as es-PA. Its region decides the decimal mark. */
export function localeOf(language: Language): string {
  return navigator.languages.find((tag) => tag.split("-")[0] === language) ?? language;
}
