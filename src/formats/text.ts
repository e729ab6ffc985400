import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";

/** UTF-8, or UTF-16 by its byte-order mark. Bytes of any other encoding become U+FFFD. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, "utf-8");
}

export function isGarbled(text: string): boolean {
  return text.includes("\uFFFD");
}

export const SAVE_AS_UTF8 = 'The file is not in UTF-8: save it as UTF-8 ("CSV UTF-8" in Excel).';
