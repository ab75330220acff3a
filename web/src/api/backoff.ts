const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 8_000;

/** Returns how long to wait before trying again, after that many earlier failures in a row. */
export function retryDelay(failures: number): number {
  const longest = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** failures);
  // The spread keeps every tab from returning at once when a broker restarts.
  return longest * (0.5 + Math.random() / 2);
}
