// Every run of the program loads this file, so the AWS SDK and the rest are imported on use.
import { InvalidArgumentError, type Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import type { ClosableFleetStore } from '../../fleet-daemon/daemon.js';
import { REGION, TABLE, type NameRule } from '../../fleet-daemon/table-names.js';

export function addFleetDaemonCommand(fleet: Command): void {
  fleet
    .command('daemon')
    .description("Carry out start and stop requests kept in DynamoDB, in place of ParallelCluster's clusterstatusmgtd")
    .option('--config <file>', 'INI file (default: $CONFIG_FILE, or /etc/parallelcluster/clusterstatusmgtd.conf)')
    .option('--handler <command>', "shell command for each transition, in place of the file's", parseCommand)
    // With globals, since commander gives a flag to the parent when both declare it.
    .action((_options, command: Command) => runDaemon(command.optsWithGlobals()));
}

/**
 * Opens the table that the daemon watches. `table` and `region` override the file. With a table and
 * no `config`, no file is read, and the region may come from the AWS SDK's usual places.
 */
export async function openFleetTable(options: {
  config?: string;
  table?: string;
  region?: string;
}): Promise<ClosableFleetStore> {
  const { DynamoFleetStore } = await import('@paceline/fleet/dynamodb');
  const { config, table, region } = options;
  checkFlag('--table', table, TABLE);
  checkFlag('--region', region, REGION);
  if (config === undefined && table !== undefined) return new DynamoFleetStore({ table, region });
  const { configPath, loadConfig, tableConfig } = await import('../../fleet-daemon/config.js');
  return new DynamoFleetStore(await loadConfig(configPath(config), (file) => tableConfig(file, options)));
}

function checkFlag(flag: string, value: string | undefined, { pattern, wanted }: NameRule): void {
  if (value !== undefined && !pattern.test(value)) throw new UserError(`${flag}: Give ${wanted}.`, EXIT.usage);
}

async function runDaemon(flags: { config?: string; handler?: string }): Promise<void> {
  const [{ pino }, { LogOutput }, { DynamoFleetStore }, { configPath }, { FleetDaemon }] = await Promise.all([
    import('pino'),
    import('../../common/log-output.js'),
    import('@paceline/fleet/dynamodb'),
    import('../../fleet-daemon/config.js'),
    import('../../fleet-daemon/daemon.js'),
  ]);
  const { withoutSecrets } = await import('../../server/settings/without-secrets.js');
  const output = new LogOutput();
  const daemon = new FleetDaemon({
    configPath: configPath(flags.config),
    command: flags.handler,
    handlerEnv: withoutSecrets(process.env),
    log: output.reportGapsTo(pino({ name: 'fleet-daemon' }, output)),
    openStore: (config) => new DynamoFleetStore(config),
  });
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  const wake = (): void => daemon.wake();
  process.on('SIGTERM', stop).on('SIGINT', stop).on('SIGHUP', wake);
  try {
    await daemon.run(stopping.signal);
  } finally {
    process.off('SIGTERM', stop).off('SIGINT', stop).off('SIGHUP', wake);
  }
}

function parseCommand(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('Give a shell command.');
  return text;
}
