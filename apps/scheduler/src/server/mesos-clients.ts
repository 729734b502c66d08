import { userInfo } from 'node:os';
import { AgentClient, locateMaster, OperatorClient, SchedulerClient } from '@paceline/mesos';
import type { ConnectionOptions, MasterLocator, OpenAckSender } from '@paceline/mesos';
import { messageOf } from '@paceline/mesos/errors';
import { UserError } from '../common/errors.js';
import type { Settings } from './settings/table.js';

const ACK_CONNECTIONS = 2;

export interface MesosClients {
  readonly master: SchedulerClient;
  readonly operator: OperatorClient;
  readonly agents: AgentClient;
  close(): Promise<unknown>;
}

/** Checks the address, and connects to nothing yet. */
export function locatorOf({ master }: Settings): MasterLocator {
  if (master === undefined) {
    throw new UserError(
      'Say where Mesos is, with --master http://HOST:5050 or --master zk://HOST:2181/mesos.\n' +
        'To try Paceline without a cluster, run "paceline dev".',
    );
  }
  try {
    return locateMaster(master);
  } catch (error) {
    throw new UserError(`--master: ${messageOf(error)}`);
  }
}

export function createMesosClients(
  locator: MasterLocator,
  connection: ConnectionOptions,
  agentSecrets: ConnectionOptions,
  settings: Settings,
  { webUiUrl, openAckSender }: { webUiUrl: string; openAckSender: OpenAckSender | undefined },
): MesosClients {
  const framework = {
    name: settings.frameworkName,
    user: taskUserOf(settings),
    roles: settings.roles,
    principal: settings.principal,
    // Only a named role can hold a persistent volume.
    rolesWithoutMinimum: settings.roles.filter((role) => role !== '*'),
    failoverTimeoutSeconds: settings.failoverTimeoutMs / 1000,
    webUiUrl,
  };
  const ackConnections = Math.min(ACK_CONNECTIONS, settings.ackConcurrency);
  const acks = { openAckSender, ackConnections, ackPipelining: Math.floor(settings.ackConcurrency / ackConnections) };
  const master = new SchedulerClient({ master: locator, framework, ...acks, ...connection });
  const clients = {
    master,
    operator: new OperatorClient({ master: locator, ...connection }),
    agents: new AgentClient({
      credentials: connection.credentials,
      agentCredentials: agentSecrets.credentials,
      ca: agentSecrets.ca ?? connection.ca,
      clientCertificate: agentSecrets.clientCertificate ?? connection.clientCertificate,
      scheme: settings.agentScheme,
      // A redirect can lead from an http address to a master with TLS.
      isMasterOverTls: () => /(^|,)\s*https:/i.test(master.leaderUrl ?? settings.master ?? ''),
    }),
  };
  return { ...clients, close: () => Promise.all(Object.values(clients).map((client) => client.close())) };
}

/** Who runs the tasks that name no user. */
export function taskUserOf({ user }: Settings): string {
  try {
    return user ?? userInfo().username;
  } catch {
    throw new UserError('The user of this process has no name. Say with --user who tasks should run as.');
  }
}
