// Finds what is wrong with the text in the editor.
import { ApiError, type Answer, type ProblemBody } from '@paceline/api';
import { api } from '../../data/api.js';

export type Problem = NonNullable<ProblemBody['problems']>[number];
export type JobFile = Answer<'validateJob'>;

export interface Checked {
  /** Only if there is no problem. */
  readonly file?: JobFile;
  readonly problems: readonly Problem[];
}

/** The job that is being edited, with its text as the scheduler gave it. */
export interface Original {
  readonly name: string;
  readonly text: string;
}

const HIDDEN = '[hidden]';
const CLI_REMEDY = 'Give it with --var or --var-file.';
const OWN_REMEDY = 'The console fills in no variables: write the value here, or use paceline run --var.';

export async function check(text: string, original: Original | undefined, signal: AbortSignal): Promise<Checked> {
  if (text.trim() === '') return { problems: [{ message: 'Write or paste a job file, in YAML or JSON.' }] };
  try {
    const file = await api.call('validateJob', { body: text, signal });
    const problems = [...(await nameProblems(file.name, text, original, signal)), ...hiddenProblems(text, original)];
    return problems.length > 0 ? { problems } : { file, problems };
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (!error.problems && error.code !== 'forbidden') throw error;
    const { problems = [{ message: error.message }] } = error;
    return {
      problems: problems.map((one) => ({ ...one, message: one.message.replace(CLI_REMEDY, OWN_REMEDY) })),
    };
  }
}

async function nameProblems(
  name: string,
  text: string,
  original: Original | undefined,
  signal: AbortSignal,
): Promise<Problem[]> {
  const atName = (sentence: string): Problem[] => [problemAt(text, text.search(/^name:|"name"\s*:/m), sentence)];
  if (original) {
    return name === original.name
      ? []
      : atName(`name must stay ${original.name}. To make another job, use Submit job.`);
  }
  try {
    await api.call('listVersions', { name, query: { limit: 1 }, signal });
    return atName(`A job named ${name} exists already. Choose another name, or edit that job on its page.`);
  } catch (error) {
    if (error instanceof ApiError && error.code === 'job-not-found') return [];
    throw error;
  }
}

/** Text that was copied from a view without secrets would overwrite them. */
function hiddenProblems(text: string, original: Original | undefined): Problem[] {
  if (!text.includes(HIDDEN) || original?.text.includes(HIDDEN)) return [];
  return [
    problemAt(text, text.indexOf(HIDDEN), `${HIDDEN} stands for a secret that was not shown. Write the real value.`),
  ];
}

function problemAt(text: string, offset: number, sentence: string): Problem {
  if (offset < 0) return { message: sentence };
  const line = text.slice(0, offset).split('\n').length;
  return { message: `line ${line}: ${sentence}`, line };
}
