import { messageOf } from '@paceline/mesos/errors';
import { readText } from '@paceline/text/file';
import { z } from 'zod';
import { CannotJudgeError } from '../errors.js';
import { MAX_ROUNDS, REPORT_FORMAT, REPORT_VERSION, type Report } from './result.js';

const MAX_MIB = 128;

const header = z.object({ format: z.literal(REPORT_FORMAT), version: z.number() });
const savedRound = z.object({ figures: z.record(z.string(), z.number()), faults: z.array(z.string()) });
const round = savedRound.transform((saved) => ({ ...saved, timeline: [] }));
const body = z.object({
  title: z.string(),
  verdicts: z.array(z.object({ outcome: z.string() })).default([]),
  machine: z.object({ cpu: z.string(), cores: z.number(), node: z.string() }),
  series: z.array(
    z.object({ name: z.string(), isPeer: z.boolean().optional(), rounds: z.array(round).max(MAX_ROUNDS) }),
  ),
});

/** What `compare` needs of a report. */
export interface SavedReport extends Pick<Report, 'title' | 'series'> {
  readonly verdicts: readonly { readonly outcome: string }[];
  readonly machine: Pick<Report['machine'], 'cpu' | 'cores' | 'node'>;
}

export async function readReport(path: string): Promise<SavedReport> {
  const json = await readJson(path);
  const version = header.safeParse(json).data?.version;
  if (version === undefined) throw notAReport(path, 'it does not name the format');
  if (version !== REPORT_VERSION) {
    throw new CannotJudgeError(
      `${path} has format version ${version}, and this program reads version ${REPORT_VERSION}.`,
    );
  }
  const { data, error } = body.safeParse(json);
  if (!data) throw notAReport(path, `${error.issues[0]?.path.join('.') ?? 'a field'} is missing or wrong`);
  return data;
}

async function readJson(path: string): Promise<unknown> {
  const text = await readText(path, MAX_MIB).catch((error: unknown) => {
    throw new CannotJudgeError(`Cannot read ${path}: ${messageOf(error)}.`);
  });
  try {
    return JSON.parse(text);
  } catch {
    throw notAReport(path, 'it is not JSON');
  }
}

function notAReport(path: string, why: string): CannotJudgeError {
  return new CannotJudgeError(`${path} is not a benchmark report: ${why}. Save one with --json FILE.`);
}
