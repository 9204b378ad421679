// How numbers are written. Large arrays arrive cut after the fourth decimal, so this is their only rounding.

export function fixed(value, digits = 2) {
  // A value that was cut to 0.105 was at least that, though the nearest float is a hair less.
  const text = (Math.abs(value) + 1e-12).toFixed(digits);
  return value < 0 && Number(text) ? `−${text}` : text;
}

/** A probability, with as many digits as it takes to tell it from 0. */
export function small(value) {
  if (value >= 0.001 || value === 0) return fixed(value, 3);
  return value >= 0.0001 ? fixed(value, 4) : value.toExponential(1);
}

/** A long sentence's probability can be too small for a float, so it comes as a logarithm. */
export function fromLog(log) {
  const exponent = Math.floor(log / Math.LN10);
  return exponent > -300 ? small(Math.exp(log)) : `${fixed(10 ** (log / Math.LN10 - exponent), 1)}e${exponent}`;
}

export const range = (count, first = 0) => Array.from({ length: count }, (_, i) => first + i);
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
export const largest = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
export const argmax = (values) => values.reduce((best, value, i) => (value > values[best] ? i : best), 0);

/** The indices of `values`, from the largest value down. */
export const ranked = (values) => range(values.length).sort((a, b) => values[b] - values[a]);
