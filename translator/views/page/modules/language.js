// The page's language: the reader's choice, or else the browser's.

import en from "./en.js";
import zh from "./zh.js";

export const LANGUAGES = { en, zh };
let current = "en";

export function setLanguage(chosen) {
  const wanted = [chosen ?? "", ...navigator.languages].map((tag) => tag.split("-")[0]);
  current = wanted.find((code) => Object.hasOwn(LANGUAGES, code)) ?? "en";
  document.documentElement.lang = t().tag;
}

export const language = () => current;

/** All the texts, in the current language. */
export const t = () => LANGUAGES[current];
