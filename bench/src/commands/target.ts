import { findPostgres } from '@paceline/loopback/postgres';
import { alignRows } from '@paceline/text/terminal';
import { Argument, InvalidArgumentError, type Command } from 'commander';
import { BenchError } from '../errors.js';
import { buildGoPeer } from '../harness/go-peer.js';
import { withScope, type Scope } from '../harness/scope.js';
import { say } from '../progress.js';
import { publish, type OutputOptions } from '../report/publish.js';
import { faultsOf, type Measurements, type Series } from '../report/result.js';
import { runRounds } from '../rounds.js';
import { TARGETS, type TargetName } from '../targets/catalog.js';
import { example, NEED_GO, NEED_POSTGRES } from '../targets/entrants.js';
import type { Entrant, Target, TargetContext } from '../targets/target.js';
import { addOutputOptions, addPatienceOption, addRoundsOption } from './options.js';

interface TargetOptions extends OutputOptions {
  readonly scale: number;
  readonly rounds: number;
  readonly patience: number;
}

const NAMES = Object.keys(TARGETS) as TargetName[];

export function addTargetCommand(program: Command): void {
  const command = program
    .command('target')
    .description("measure Paceline's performance targets, with its default settings")
    .addArgument(new Argument('<names...>', 'targets named together share their rounds').choices([...NAMES, 'all']))
    .option('--scale <share>', 'shrink every size, to try a target out', parseShare, 1)
    .option('--markdown', 'print the tables as Markdown');
  addOutputOptions(addPatienceOption(addRoundsOption(command, 5)));
  const list = alignRows(NAMES.map((name) => [`  ${name}`, TARGETS[name].summary]));
  command
    .addHelpText('after', `\nTargets:\n${list.join('\n')}`)
    .action(async (asked: string[], options: TargetOptions) => {
      const names = NAMES.filter((name) => asked.includes(name) || asked.includes('all'));
      for (const name of names) say(`Target ${name}: ${TARGETS[name].summary}`);
      const measurements = await withScope((scope) => measure(scope, names, options));
      say('');
      await publish(measurements, options);
    });
}

function parseShare(text: string): number {
  const share = Number(text);
  if (share > 0 && share <= 1) return share;
  throw new InvalidArgumentError('Give a number above 0 and at most 1, such as 0.1.');
}

async function measure(scope: Scope, names: readonly TargetName[], options: TargetOptions): Promise<Measurements> {
  const targets = names.map((name): Target & { name: TargetName } => ({ name, ...TARGETS[name] }));
  const entrants = [...new Set(targets.flatMap((target) => target.entrants))];
  const notes: string[] = [];
  const note = (sentence: string): undefined => {
    notes.push(sentence);
    say(sentence);
  };
  if (options.scale < 1) note(`Sizes are ${options.scale} of the targets', so no figure is judged.`);
  if (entrants.some((entrant) => NEED_POSTGRES.has(entrant)) && findPostgres() === undefined) {
    note('PostgreSQL is not installed (apt-get install postgresql), so what needs it is not measured.');
  }
  const context: TargetContext = {
    scaled: (full) => Math.max(1, Math.round(full * options.scale)),
    setup: { store: 'sqlite' },
    patienceMs: options.patience * 1000,
    fullRates: [],
    goPeerPath: entrants.some((entrant) => NEED_GO.has(entrant))
      ? await buildGoPeer(scope).catch((error: unknown) => {
          if (!(error instanceof BenchError)) throw error;
          note(error.message);
          return undefined;
        })
      : undefined,
  };

  const contenders = new Map(entrants.map((entrant) => [entrant, entrant(context)]));
  if (contenders.has(example) && !contenders.get(example)) note('The example framework is built only in a checkout.');
  const series = await runRounds(
    [...contenders.values()].filter((contender) => contender !== undefined),
    options.rounds,
  );
  const title = `Targets: ${names.join(', ')}${options.scale < 1 ? `, at scale ${options.scale}` : ''}`;
  const isJudged = options.scale === 1 && faultsOf({ series }).length === 0;
  const seriesOf = (entrant: Entrant): Series | undefined =>
    series.find(({ name }) => name === contenders.get(entrant)?.name);
  const verdicts = targets
    .flatMap((target) =>
      target.judge(target.entrants.map(seriesOf)).map((verdict) => ({ name: target.name, ...verdict })),
    )
    .map((verdict) =>
      isJudged || verdict.outcome === 'not measured' ? verdict : { ...verdict, outcome: 'not judged' as const },
    );
  return { title, series, verdicts, notes };
}
