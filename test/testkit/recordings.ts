import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';

const folder = join(dirname(createRequire(import.meta.url).resolve('@paceline/mesos-kit/package.json')), 'recordings');

export const recordingNames = readdirSync(folder).map((file) => file.replace(/\.jsonl(\.gz)?$/, ''));

export function recordingPath(name) {
  return join(folder, `${name}.jsonl${name === 'offer-storm' ? '.gz' : ''}`);
}

/** The lines of an exchange with real Mesos. */
export function readRecording(name) {
  const path = recordingPath(name);
  const bytes = path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path);
  return bytes
    .toString()
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** Each event of a recording, exactly as Mesos encoded it. */
export function recordedEventBytes(name): Buffer[] {
  return readRecording(name).flatMap((line) => (line.event ? [Buffer.from(line.bytes, 'base64')] : []));
}
