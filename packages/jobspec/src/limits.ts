export const MAX_INSTANCES = 1_000_000;
/** Of one job, as a file or as JSON. */
export const MAX_JOB_BYTES = 1024 * 1024;
/** Of a file with several jobs, or one to convert. */
export const MAX_FILE_BYTES = 16 * 1024 * 1024;
export const MAX_DEPTH = 32;
/** With its aliases expanded, a file may hold one value for this many bytes of its size limit. */
export const BYTES_PER_VALUE = 8;
export const MAX_PROBLEMS = 100;

export const MAX_NAME_LENGTH = 128;
export const MAX_RETRIES = 50;
export const MAX_PORTS = 256;
export const MAX_SCALARS = 64;
export const MAX_CONSTRAINTS = 32;
export const MAX_PATTERN_LENGTH = 4096;
/** In instructions of the compiled pattern, which bound the time to match one character. */
export const MAX_PATTERN_SIZE = 10_000;
export const MAX_OVERRIDDEN_INSTANCES = 10_000;
