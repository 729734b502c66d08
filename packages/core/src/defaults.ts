// Defaults that a program may show in its help. This module imports nothing, so it loads at once.
export const DEFAULT_KILLS_PER_SECOND = 5000;
