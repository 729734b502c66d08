// A little of a file's contents: enough to tell a file whose times were set from another copy of the same size.
import { createHash } from 'node:crypto';
import { readSync } from 'node:fs';

const BLOCK_BYTES = 4096;
/** The header and the roots of the tables are at the start. */
const FIRST_BLOCKS = 32;
const SAMPLED_BLOCKS = 256;

const LOG_HEADER_BYTES = 32;
const PAGE_SIZE_OFFSET = 8;
const FRAME_HEADER_BYTES = 24;

/** It covers all of a small database, and blocks from all over a large one. */
export function databaseFingerprint(fd: number, sizeBytes: number): string {
  const blocks = Math.ceil(sizeBytes / BLOCK_BYTES);
  const stride = Math.ceil(blocks / SAMPLED_BLOCKS);
  const hash = createHash('sha256');
  for (let block = 0; block < blocks; block += block < FIRST_BLOCKS ? 1 : stride) {
    hash.update(bytesAt(fd, block * BLOCK_BYTES, BLOCK_BYTES));
  }
  return hash.digest('hex');
}

/** The last frame's header has a checksum of all the frames. */
export function logFingerprint(fd: number, frames: number): string {
  const header = bytesAt(fd, 0, LOG_HEADER_BYTES);
  const frameBytes = FRAME_HEADER_BYTES + header.readUInt32BE(PAGE_SIZE_OFFSET);
  const lastFrame = bytesAt(fd, LOG_HEADER_BYTES + Math.max(frames - 1, 0) * frameBytes, FRAME_HEADER_BYTES);
  return header.toString('hex') + lastFrame.toString('hex');
}

function bytesAt(fd: number, offset: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  readSync(fd, bytes, 0, length, offset);
  return bytes;
}
