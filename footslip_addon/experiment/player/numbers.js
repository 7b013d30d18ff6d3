// Numbers as people type and read them, in the page's language.

export const written = (number) =>
  number.toLocaleString(document.documentElement.lang, {
    useGrouping: false,
    maximumFractionDigits: 12,
    numberingSystem: "latn",
  });

// Unicode has each script's digits in a row from 0 to 9.
function plainDigit(digit) {
  const code = digit.codePointAt(0);
  let first = code;
  while (/\p{Nd}/u.test(String.fromCodePoint(first - 1))) first--;
  return (code - first) % 10;
}

// Takes a decimal comma or point, the digits of any script, and the signs that an IME gives.
// NaN for anything else, and for 1,500 where a comma may stand between thousands.
export function typedNumber(typed) {
  const plain = typed
    .normalize("NFKC")
    .trim()
    .replace(/\p{Nd}/gu, plainDigit)
    .replace(/^[−‐–ー]/, "-")
    .replace("。", ".")
    .replace(/[、٫]/, ",");
  const grouped = /^[-+]?[1-9]\d{0,2}([.,])\d{3}$/.exec(plain);
  if (grouped && !written(0.5).includes(grouped[1])) return NaN;
  return /^[-+]?(\d+[.,]?\d*|[.,]\d+)$/.test(plain) ? Number(plain.replace(",", ".")) : NaN;
}
