// Files that the program finds at run time. This module lies as deep as the bundle's chunks, so each
// relative path holds both in the source tree and in dist/.
export const BUILD_WORKER_URL = new URL('../dist/worker.js', import.meta.url);
export const ACK_WORKER_URL = new URL('../dist/ack-worker.js', import.meta.url);
export const JOB_FILE_WORKER_URL = new URL('../dist/job-file-worker.js', import.meta.url);
export const SQLITE_WORKER_URL = new URL('../dist/sqlite-worker.js', import.meta.url);
export const CONSOLE_URL = new URL('../../console/dist/', import.meta.url);
export const EXAMPLE_JOB_URL = new URL('../../../examples/jobs/hello.yaml', import.meta.url);
export const EXAMPLE_SERVICE_URL = new URL('../../../examples/jobs/web.yaml', import.meta.url);
