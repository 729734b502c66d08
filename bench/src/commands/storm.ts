import { counted } from '@paceline/text';
import { alignRows } from '@paceline/text/terminal';
import { Argument, type Command } from 'commander';
import { buildGoPeer } from '../harness/go-peer.js';
import { withScope } from '../harness/scope.js';
import { describeSetup, type Setup } from '../harness/setup.js';
import { say } from '../progress.js';
import { publish, type OutputOptions } from '../report/publish.js';
import { runRounds, type Contender } from '../rounds.js';
import { DEFAULT_SIZE, MAX_JOBS, STORMS, type StormName } from '../storms/catalog.js';
import { judgePeers } from '../storms/like-work.js';
import { goPeerAt, peerContender } from '../storms/peer.js';
import { runStorm } from '../storms/run.js';
import type { Storm, StormSize } from '../storms/storm.js';
import {
  addOutputOptions,
  addPatienceOption,
  addRoundsOption,
  addSetupOptions,
  appended,
  wholeNumber,
} from './options.js';

interface StormOptions extends StormSize, Setup, OutputOptions {
  readonly peer?: readonly string[];
  readonly rounds: number;
  readonly patience: number;
}

const DEFAULT_STORM: StormName = 'huge-job';
const GO_PEER = 'go';

export function addStormCommand(program: Command): void {
  const command = program
    .command('storm', { isDefault: true })
    .description('send an offer storm through the scheduler; this is the default command')
    .addArgument(new Argument('[name]', 'which storm').choices(Object.keys(STORMS)).default(DEFAULT_STORM))
    .option('--tasks <n>', 'how many tasks in all', wholeNumber(1, 1_000_000), DEFAULT_SIZE.tasks)
    .option('--agents <n>', 'how many agents, of 32 CPUs each', wholeNumber(1, 100_000), DEFAULT_SIZE.agents)
    .option('--jobs <n>', 'how many jobs share the tasks; each storm has its own default', wholeNumber(1, MAX_JOBS))
    .option('--seed <n>', 'the same seed gives the same workload', wholeNumber(0, 2 ** 32 - 1), DEFAULT_SIZE.seed)
    .option(
      '--peer <command>',
      `"${GO_PEER}", or a shell command that uses $MESOS_MASTER and $TASKS; may be repeated`,
      appended,
    );
  addOutputOptions(addPatienceOption(addSetupOptions(addRoundsOption(command, 1))));
  const list = alignRows(Object.entries(STORMS).map(([name, { summary }]) => [`  ${name}`, summary]));
  command
    .addHelpText('after', `\nStorms:\n${list.join('\n')}`)
    .action(async (name: StormName, options: StormOptions) => {
      if (options.peer?.includes(GO_PEER) && name !== DEFAULT_STORM) {
        command.error(
          `error: the Go peer can run only the ${DEFAULT_STORM} storm: it has one kind of task, and no retries.`,
        );
      }
      if (options.peer && 'alongside' in STORMS[name].plan({ tasks: 1, agents: 1, seed: 0 })) {
        command.error(`error: a peer cannot run the ${name} storm, which uses Paceline's API.`);
      }
      await runAndPublish(name, options);
    });
}

async function runAndPublish(name: StormName, options: StormOptions): Promise<void> {
  const planned: Storm = STORMS[name].plan(options);
  const storm = { ...planned, cluster: { ...planned.cluster, comparesWork: options.peer !== undefined } };
  const size = `${counted(storm.tasks, 'task')} in ${counted(storm.jobs.length, 'job')} on ${counted(options.agents, 'agent')}`;
  const title = `Storm ${name}: ${size}, seed ${options.seed}`;
  const patienceMs = options.patience * 1000;
  say(title);
  const series = await withScope(async (outer) => {
    const contenders: Contender[] = [
      {
        name: `Paceline, ${describeSetup(options)}`,
        run: (scope) => runStorm(scope, storm, { setup: options, patienceMs }),
      },
    ];
    for (const [index, command] of (options.peer ?? []).entries()) {
      // Not named by its command, which may hold a secret.
      const peer = command === GO_PEER ? goPeerAt(await buildGoPeer(outer)) : { name: `Peer ${index + 1}`, command };
      contenders.push(peerContender(peer, storm, patienceMs));
    }
    return runRounds(contenders, options.rounds);
  });
  say('');
  await publish({ title, series, ...judgePeers(storm, series) }, options);
}
