/** The broker's limits, which the page checks before it sends anything. */

export const MAX_MESSAGE_CHARS = 100_000;
export const MAX_COMMENT_CHARS = 4000;
export const MAX_TITLE_CHARS = 200;
export const MAX_SEARCH_CHARS = 1000;
export const MAX_FILE_BYTES = 100 * 2 ** 20;
