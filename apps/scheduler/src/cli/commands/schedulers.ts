import { ago, type SchedulersView, type SchedulerView } from '@paceline/api';
import type { Command } from 'commander';
import { show } from '../../common/output.js';
import { clientCommand, connect, type ClientOptions } from '../client/connection.js';
import { section, table, withExamples } from '../format.js';

export function addSchedulersCommand(program: Command): void {
  const command = clientCommand(program, 'schedulers', 'list the leader and the standbys, and say whether they agree');
  withExamples(command, 'schedulers').action(async (options: ClientOptions) => {
    const view = await connect(options).call('listSchedulers');
    show(options, view, () => schedulerLines(view));
  });
}

function schedulerLines({ schedulers, leaderUrl, problem }: SchedulersView): string[] {
  const hasLeader = schedulers.some(({ role }) => role === 'leader');
  return [
    ...table(schedulers, [
      ['URL', ({ url }) => url],
      ['ROLE', ({ role }) => role],
      ['VERSION', ({ version }) => version],
      ['STARTED', ({ startedAt }) => ago(startedAt)],
      ['STORE', ({ store }) => store],
      ['CERTIFICATE', ({ certificateExpiresAt }) => certificateExpiresAt && expiryText(certificateExpiresAt)],
      ['SETTINGS', ({ settingsAgree }) => agreementText(settingsAgree)],
      ['TOKENS', ({ tokensAgree }) => agreementText(tokensAgree)],
    ]),
    ...section(hasLeader ? 'Differences from the leader' : 'Differences', schedulers.flatMap(differenceLines)),
    ...(hasLeader ? [] : ['', leaderUrl === undefined ? 'No scheduler leads.' : `${leaderUrl} holds the lease.`]),
    ...(problem === undefined ? [] : ['', `Other schedulers cannot be listed. ${problem}`]),
  ];
}

function expiryText(time: string): string {
  return `${Date.parse(time) < Date.now() ? 'expired' : 'expires'} ${time.slice(0, 'YYYY-MM-DD'.length)}`;
}

function agreementText(agrees: boolean | undefined): string {
  if (agrees === undefined) return 'not known yet';
  return agrees ? 'agree' : 'differ';
}

function differenceLines({ url, versionAgrees, tokensAgree, differentSettings }: SchedulerView): string[] {
  const parts = [
    ...(versionAgrees ? [] : ['version']),
    ...(tokensAgree === false ? ['tokens'] : []),
    ...differentSettings,
  ];
  return parts.length === 0 ? [] : [`${url}: ${parts.join(', ')}`];
}
