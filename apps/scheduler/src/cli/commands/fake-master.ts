import { Option, type Command } from 'commander';
import { parseCount, parseDurationMs, parseListen } from '../../common/flags.js';
import { withExamples } from '../format.js';

const DEFAULT_LISTEN = '127.0.0.1:5050';

interface Flags {
  readonly listen: { readonly host: string; readonly port: number };
  readonly agents: number;
  readonly resources?: string;
  readonly attributes?: string;
  readonly hostname?: string;
  readonly allocationInterval: number;
  readonly offerTimeout?: number;
  readonly heartbeatInterval: number;
  readonly execute?: boolean;
  readonly volumeIsolators?: boolean;
  readonly seed?: number;
}

function durationOption(flag: string, description: string, defaultText: string): Option {
  return new Option(`${flag} <duration>`, description)
    .argParser(parseDurationMs)
    .default(parseDurationMs(defaultText), defaultText);
}

export function addFakeMasterCommand(program: Command): void {
  const command = program
    .command('fake-master')
    .summary('run a strict imitation of a Mesos master')
    .description(
      'Run a strict imitation of a Mesos master with agents, and print its URL. ' +
        'POST /fake/faults makes it misbehave, and GET /fake/ledger shows what it has seen.',
    )
    .addOption(
      new Option('--listen <host:port>', 'where to listen; port 0 is any free one')
        .argParser(parseListen)
        .default(parseListen(DEFAULT_LISTEN), DEFAULT_LISTEN),
    )
    .option('--agents <n>', 'how many agents', parseCount, 1)
    .option('--resources <text>', "each agent's, as for a Mesos agent; cpus, mem, disk and ports have defaults")
    .option('--attributes <text>', "each agent's, such as 'rack:r1;gen:3'")
    .option('--hostname <name>', "the agent's hostname; several agents get NAME-1, NAME-2…")
    .addOption(durationOption('--allocation-interval', 'how often free resources are offered', '50ms'))
    .addOption(durationOption('--heartbeat-interval', 'how often a subscription gets a heartbeat', '15s'))
    .option('--offer-timeout <duration>', 'rescind offers that are held this long', parseDurationMs)
    .option('--execute', 'really run commands, as you and with no isolation, instead of simulating them')
    .option('--volume-isolators', 'with --execute, give containers their volumes, which a plain Mesos agent does not')
    .option('--seed <n>', 'repeat the same ids and chances', parseCount)
    .action(run);
  withExamples(
    command,
    'fake-master --listen 127.0.0.1:0 --agents 2000',
    "fake-master --execute --resources 'cpus:4;mem:1024;ports:[31000-31009]' --attributes rack:r1",
  );
}

async function run({ listen, allocationInterval, heartbeatInterval, offerTimeout, ...rest }: Flags): Promise<void> {
  const { startFakeMaster } = await import('@paceline/fake-master');
  const master = await startFakeMaster({
    ...listen,
    ...rest,
    volumeIsolators: rest.volumeIsolators ?? !rest.execute,
    allocationIntervalMs: allocationInterval,
    heartbeatIntervalMs: heartbeatInterval,
    offerTimeoutMs: offerTimeout,
  });
  const stopped = new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
  process.stdout.write(`${master.url}\n`);
  await stopped;
  await master.close();
}
