// Defaults that a program may show in its help. This module imports nothing, so it loads at once.
export const DEFAULT_NAMING = { labelPrefix: 'peloton', executorIdPrefix: 'thermos-', executorName: 'AuroraExecutor' };
