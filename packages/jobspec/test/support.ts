import { expect } from 'vitest';
import { convertJobs, JobSpecError, parseJob, validateJob } from '../src/index.js';

export const BASE = { name: 'web', resources: { cpus: 1, mem: 128 }, command: './serve' };
export const BASE_YAML = 'name: web\nresources: { cpus: 1, mem: 128 }\ncommand: ./serve\n';

export const job = (fields = {}) => validateJob({ ...BASE, ...fields });

export function problemsOf(read: () => unknown) {
  try {
    read();
  } catch (error) {
    if (error instanceof JobSpecError) return error.problems;
    throw error;
  }
  return expect.unreachable('It was accepted.');
}

export const messagesOf = (source: string | Uint8Array) =>
  problemsOf(() => parseJob(source))
    .map(({ message }) => message)
    .join('\n');

export const convertOne = (value: object, options = {}) => convertJobs(JSON.stringify(value), options)[0]!;

export function converted(value: object, options = {}) {
  const { job, findings } = convertOne(value, options);
  expect(job, findings.map(({ message }) => message).join('\n')).toBeDefined();
  return job!;
}

export const pathsOf = (value: object, kind: string) =>
  convertOne(value).findings.flatMap((finding) => (finding.kind === kind ? finding.path : []));
