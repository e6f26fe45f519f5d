// Numbers, times and names as people read them.

export function clock(seconds, decimals = 0) {
  const scale = 10 ** decimals;
  const rounded = Math.round(seconds * scale) / scale;
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return `${Math.floor(rounded / 60)}:${rest}`;
}

export const stretch = (span) => `${clock(span.start_s, 1)}–${clock(span.end_s, 1)}`;
export const count = (number) => number.toLocaleString("en");
export const percent = (share) => `${Math.round(100 * share)}%`;
export const dollars = (usd) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
export const words = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
export const sum = (counts) => Object.values(counts).reduce((total, each) => total + each, 0);

const CHECKS = {
  blind: "Without the video",
  audio_only: "Sound alone",
  visual_only: "Picture alone",
  audio_again: "Sound alone, second try",
  visual_again: "Picture alone, second try",
  full: "Sound and picture",
  media_audio: "Real sound alone",
  media_visual: "Real picture alone",
  media_full: "Real video",
  cut: "Up to the query",
  too_early: "Just before",
  outcome: "What followed",
};
export const checkName = (check) => CHECKS[check] ?? words(check);

export const SENSE_CHOICES = { audio: "Sound only", visual: "Picture only", both: "Sound and picture" };

export const GATE = {
  accepted: ["Passed the gate", "good"],
  rejected: ["Failed the gate", "bad"],
  error: ["Could not be checked", "warn"],
  draft: ["Not checked", "warn"],
};

const RIGHT_TO_LEFT = ["Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm"];

// Properties for an item's own text. Its first word, which may be a quotation, does not tell its direction.
export function writtenIn(lang = "en") {
  if (lang === "en") return { dir: "auto" }; // Imported questions of any language are marked so.
  return { lang, dir: RIGHT_TO_LEFT.includes(new Intl.Locale(lang).maximize().script) ? "rtl" : "ltr" };
}

// The arrows of an order point from left to right in every language.
export const answerDirection = (lang, isOrder) => (isOrder ? { dir: "ltr" } : writtenIn(lang));
