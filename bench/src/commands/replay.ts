import { basename } from 'node:path';
import { roughDuration } from '@paceline/jobspec/units';
import { counted } from '@paceline/text';
import { formatNumber } from '@paceline/text/numbers';
import { openTrace } from '@paceline/trace';
import { InvalidArgumentError, type Command } from 'commander';
import { BenchError } from '../errors.js';
import { describeSetup, type Setup } from '../harness/setup.js';
import { say } from '../progress.js';
import { defaultSpeed, describeSpeed } from '../replay/pace.js';
import type { ReplayPlan } from '../replay/plan.js';
import { notesOnRun, notesOnTrace, notesOnVerdicts, verdictsOf } from '../replay/report.js';
import { runReplay, type ReplayResult } from '../replay/run.js';
import { surveyTrace } from '../replay/survey.js';
import { publish, type OutputOptions } from '../report/publish.js';
import { runRounds, type Contender } from '../rounds.js';
import { addOutputOptions, addRoundsOption, addSetupOptions, refuseToOverwrite } from './options.js';

const MAX_SPEED = 1e12;
const MAX_SCALE = 10_000;
const MAX_AGENTS = 100_000;

interface ReplayOptions extends Setup, OutputOptions {
  readonly speed?: number;
  readonly scale: number;
  readonly clusterScale?: number;
  readonly rounds: number;
}

export function addReplayCommand(program: Command): void {
  const command = program
    .command('replay')
    .description('run the cluster and the workload of a trace against the scheduler')
    .argument('<file...>', 'a trace from "serve --record", a Mesos recording, or the node and pod lists of openb')
    .option(
      '--speed <factor>',
      'divide every time by this, or "max" (default: 1, or what fits a trace of over 5 minutes into 30 s)',
      (text) => (text.toLowerCase() === 'max' ? Infinity : parseFactor(text, MAX_SPEED, ', or max')),
    )
    .option('--scale <factor>', 'multiply the agents and the jobs', parseScale, 1)
    .option('--cluster-scale <factor>', 'multiply the agents by this instead', parseScale);
  addOutputOptions(addSetupOptions(addRoundsOption(command, 1))).action(replay);
}

function parseFactor(text: string, max: number, alternative = ''): number {
  const value = /^(\d[\d_]*\.?\d*|\.\d+)(e\d+)?x?$/i.test(text) ? Number(text.replace(/[_x]/gi, '')) : NaN;
  if (value >= 0.001 && value <= max) return value;
  throw new InvalidArgumentError(`Give a number from 0.001 to ${formatNumber(max)}, such as 10 or 0.5${alternative}.`);
}

function parseScale(text: string): number {
  return parseFactor(text, MAX_SCALE);
}

async function replay(paths: readonly string[], options: ReplayOptions): Promise<void> {
  const plan = await planReplay(paths, options);
  const title = titleOf(plan);
  say(title);
  say(describePace(plan, options));
  const results: ReplayResult[] = [];
  const ours: Contender = {
    name: `Paceline, ${describeSetup(options)}`,
    async run(scope) {
      const result = await runReplay(scope, plan, options);
      results.push(result);
      return result.round;
    },
  };
  const series = await runRounds([ours], options.rounds);
  const notes = [...notesOnTrace(plan.survey), ...results.slice(-1).flatMap((last) => notesOnRun(plan, last))];
  const verdicts = verdictsOf(results);
  say('');
  await publish({ title, series, verdicts, notes: [...notes, ...notesOnVerdicts(verdicts)] }, options);
}

async function planReplay(paths: readonly string[], options: ReplayOptions): Promise<ReplayPlan> {
  const trace = await openTrace(paths);
  refuseToOverwrite(trace.files, options);
  const survey = await surveyTrace(trace);
  const { scale, clusterScale = scale, speed = defaultSpeed(survey.lastMs - survey.firstMs) } = options;
  if (survey.scripts.size === 0) {
    const problem = `There is nothing to replay: no job was submitted in ${trace.files.join(' and ')}.`;
    throw new BenchError([problem, ...notesOnTrace(survey)].join('\n'));
  }
  if (survey.agents.size * clusterScale > Math.max(MAX_AGENTS, survey.agents.size)) {
    throw new BenchError(`That scale makes more than ${formatNumber(MAX_AGENTS)} agents. Lower --cluster-scale.`);
  }
  return { trace, survey, speed, scale, clusterScale };
}

function titleOf({ trace, survey, speed, scale, clusterScale }: ReplayPlan): string {
  const [tasks, jobs] = [counted(survey.tasks, 'task'), counted(survey.scripts.size, 'job')];
  return [
    `Replay of ${trace.files.map((path) => basename(path)).join(' and ')}: `,
    `${tasks} in ${jobs} on ${counted(survey.agents.size, 'agent')}, at ${describeSpeed(speed)}`,
    scale === 1 ? '' : `, scale ${scale}`,
    clusterScale === scale ? '' : `, cluster scale ${clusterScale}`,
  ].join('');
}

function describePace({ survey, speed }: ReplayPlan, options: ReplayOptions): string {
  const spanMs = survey.lastMs - survey.firstMs;
  const span = `The trace spans ${roughDuration(spanMs)}`;
  if (speed === Infinity) return `${span}.`;
  const advice = options.speed === undefined ? ' --speed sets another pace.' : '';
  return `${span}, so a round takes about ${roughDuration(spanMs / speed)}.${advice}`;
}
