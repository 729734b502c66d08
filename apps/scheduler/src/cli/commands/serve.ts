import type { Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { show } from '../../common/output.js';
import type { CheckReport } from '../../server/settings/check.js';
import { addSettingFlags, type ServeFlags } from '../../server/settings/flags.js';
import { runUntilSignalled } from '../../server/signals.js';
import { section, table, withExamples } from '../format.js';
import { addReloadCommand } from './reload.js';

const SOURCES_HELP = `
Each setting is also a variable and a key of the file: --data-dir, PACELINE_DATA_DIR, dataDir.
A flag outranks a variable, which outranks the file. "paceline reload" or SIGHUP reads the file again.
SIGTERM stops the scheduler and leaves its tasks running.`;

interface ServeOptions extends ServeFlags {
  readonly check?: boolean;
  readonly json?: boolean;
}

export function addServeCommand(program: Command): void {
  const serve = program
    .command('serve')
    .description('run the scheduler')
    .option('--config <file>', 'settings in YAML or JSON (env: PACELINE_CONFIG)')
    .option('--check', 'only check the settings, tokens and certificates, and print them without secrets')
    .option('--json', 'with --check, print JSON');
  addSettingFlags(serve).addHelpText('after', SOURCES_HELP);
  withExamples(
    serve,
    'serve --master http://127.0.0.1:5050',
    'serve --config /etc/paceline/paceline.yaml',
    'serve --config /etc/paceline/paceline.yaml --check',
  ).action(({ check, json = false, ...flags }: ServeOptions) => {
    if (check) return checkOnly(flags, json);
    if (json) throw new UserError('--json goes with --check. The format of the log is --log-format.', EXIT.usage);
    return runUntilSignalled(async () => {
      const { startScheduler } = await import('../../server/scheduler.js');
      return startScheduler({ flags, env: process.env }, 'serve');
    }, 'reload');
  });
  addReloadCommand(program);
}

async function checkOnly(flags: ServeFlags, json: boolean): Promise<void> {
  const { checkConfiguration } = await import('../../server/settings/check.js');
  const report = await checkConfiguration({ flags, env: process.env });
  show({ json }, report, () => (report.ok ? reportLines(report) : []));
  if (!report.ok) throw new UserError(report.problems.join('\n'));
}

function reportLines({ settings, tokens, certificates, secretKeyIds, secretVariables }: CheckReport): string[] {
  return [
    // The value goes last, since it may be long.
    ...table(Object.entries(settings), [
      ['SETTING', ([name]) => name],
      ['SOURCE', ([, { source }]) => source],
      ['VALUE', ([, { value }]) => value ?? undefined],
    ]),
    ...section('Secrets from variables', secretVariables),
    ...section('Keys for secrets, of which the first seals', secretKeyIds),
    ...section(
      'Tokens',
      tokens.map(({ name, access }) => `${name}:${access}`),
    ),
    ...section(
      'Certificates',
      certificates.map(({ setting, subject, expiresAt }) => `${setting}: ${subject}, until ${expiresAt}`),
    ),
    '',
    'The settings are valid. Neither Mesos nor the store was contacted.',
  ];
}
