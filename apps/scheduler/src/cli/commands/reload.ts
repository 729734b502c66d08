import type { Answer } from '@paceline/api';
import { Option, type Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { printError, show } from '../../common/output.js';
import { flagOf, variableOf } from '../../server/settings/table.js';
import { clientCommand, connectToOne, type ClientOptions } from '../client/connection.js';
import { fields, withExamples } from '../format.js';

type Report = Answer<'reloadSettings'>;

interface ReloadOptions extends ClientOptions {
  readonly controlSocket?: string;
}

export function addReloadCommand(program: Command): void {
  const reload = clientCommand(program, 'reload', 'have one scheduler read its settings, tokens and certificate again');
  const help = "ask through the scheduler's control socket, which needs no token";
  reload.addOption(new Option(`${flagOf('controlSocket')} <file>`, help).env(variableOf('controlSocket')));
  withExamples(
    reload,
    'reload --url https://paceline2.example.com:8470',
    'reload --control-socket /run/paceline/control.sock',
  ).action(async (options: ReloadOptions) => {
    const socket = socketOf(options, reload);
    const report = socket
      ? await (await import('../../server/settings/control-socket.js')).askForReload(socket)
      : await connectToOne(options).call('reloadSettings');
    if (report.needRestart.length > 0) {
      printError([`warning: These keep their old values until a restart: ${report.needRestart.join(', ')}.`]);
    }
    show(options, report, () => reportLines(report));
  });
}

/** A flag outranks a variable. Of two variables the socket's wins, since a unit must reload its own scheduler. */
function socketOf({ controlSocket, url, context }: ReloadOptions, command: Command): string | undefined {
  if ((url ?? context) === undefined) return controlSocket;
  if (command.getOptionValueSource('controlSocket') !== 'cli') return undefined;
  throw new UserError('Name the scheduler by its socket or its URL, not both.', EXIT.usage);
}

function reportLines({ changed, tokens, certificate }: Report): string[] {
  if (changed.length === 0) return ['Reloaded. Nothing changed.'];
  return [
    'Reloaded.',
    ...fields({
      Changed: changed.join(', '),
      'Tokens added': tokens?.added.join(', ') || undefined,
      'Tokens removed': tokens?.removed.join(', ') || undefined,
      Certificate: certificate && `${certificate.subject}, until ${certificate.expiresAt}`,
    }),
  ];
}
