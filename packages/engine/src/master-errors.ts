import { MesosError, type MesosErrorCode } from '@paceline/mesos';
import { FatalError } from './reports.js';

const REFUSALS = new Set<MesosErrorCode>([
  'unauthorized',
  'forbidden',
  'not-found',
  'bad-request',
  'server-error',
  'protocol',
]);

/** True if the master answered and refused, so asking again will not help. Other failures are worth a retry. */
export const isRefusal = (error: unknown): boolean => error instanceof MesosError && REFUSALS.has(error.code);

export const isEviction = (message: string): boolean => message.includes('Framework failed over');

/** What an ERROR event means, and what the operator can do about it. */
export function fatalErrorFor(message: string, frameworkId: string | undefined): FatalError {
  const said = `Mesos ended the subscription: "${message}".`;
  if (isEviction(message)) {
    const cause = `Another scheduler subscribed as framework ${frameworkId ?? ''}, so it has a copy of this store.`;
    const remedy = 'Stop one of the two. To run several schedulers, give them one PostgreSQL store.';
    return new FatalError('rival-scheduler', `${said} ${cause} ${remedy}`);
  }
  if (/Framework has been removed|Framework removed|Completed framework/i.test(message)) {
    const cause = `Framework ${frameworkId ?? ''} was torn down or outlived its failover timeout, and its tasks are gone.`;
    const remedy = 'Run `paceline framework reset --yes` to keep the jobs and subscribe under a new id.';
    return new FatalError('framework-removed', `${said} ${cause} ${remedy}`);
  }
  const remedy = "Check the framework's user, principal and roles against the master's credentials and ACLs.";
  return new FatalError('subscription-refused', `${said} ${remedy}`);
}

export function missingFrameworkId(taskCount: number): FatalError {
  const cause = `The store holds ${taskCount} tasks but no framework id, and a new id would orphan them.`;
  const remedy =
    'Give the id with `paceline framework set-id ID`, or run `paceline framework reset --yes` if they are gone.';
  return new FatalError('framework-id-missing', `${cause} ${remedy}`);
}
