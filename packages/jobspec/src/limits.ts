export const MAX_INSTANCES = 1_000_000;
/** Of one job, as a file or as JSON. */
export const MAX_JOB_BYTES = 1024 * 1024;
/** Of a file with several jobs. A converted job is several times as long as its source. */
export const MAX_JOBS_FILE_BYTES = 256 * 1024 * 1024;
/** Of a file to convert, and of one YAML document. */
export const MAX_FILE_BYTES = 16 * 1024 * 1024;
export const MAX_DEPTH = 32;
/** With its aliases expanded, a file may hold one value for this many bytes of its size limit. */
export const BYTES_PER_VALUE = 16;
export const MAX_PROBLEMS = 100;

export const MAX_NAME_LENGTH = 128;
/** Of a job with a schedule. It leaves room for what a child adds to the name. */
export const MAX_TEMPLATE_NAME_LENGTH = 100;
export const MAX_PRIORITY = 1_000_000;
export const MAX_RETRIES = 50;
export const MAX_PORTS = 256;
export const MAX_SCALARS = 64;
export const MAX_CONSTRAINTS = 32;
/** In characters, with counted repeats written out. */
export const MAX_PATTERN_SIZE = 4096;
export const MAX_OVERRIDDEN_INSTANCES = 10_000;
/** Of the tasks of all overridden instances as JSON, since the scheduler holds each whole. */
export const MAX_OVERRIDDEN_BYTES = 64 * 1024 * 1024;

export const MAX_POOL_FILE_BYTES = 1024 * 1024;
export const MAX_POOL_DEPTH = 8;
