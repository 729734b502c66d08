/** Names the store that a backup was read from, percent-encoded. */
export const STORE_HEADER = 'paceline-store';
