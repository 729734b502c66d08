import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';

const folder = fileURLToPath(new URL('../mesos/recordings/', import.meta.url));

export const recordingNames = readdirSync(folder).map((file) => file.replace(/\.jsonl(\.gz)?$/, ''));

export function recordingPath(name) {
  return `${folder}${name}.jsonl${name === 'offer-storm' ? '.gz' : ''}`;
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
