import type { Answer } from '@paceline/api';
import type { Engine, Keyring } from '@paceline/engine';
import type { AgentClient } from '@paceline/mesos';
import type { DurableStore } from '@paceline/store';
import type { NamingOptions } from '@paceline/taskbuilder';
import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { Handover } from '../peers/handover.js';
import type { Roster } from '../peers/roster.js';
import type { DoorPolicy } from './door-policy.js';
import type { JobFileParser } from './job-file-parser.js';
import type { Streams } from './streams/streams.js';
import type { TaskDefaults } from './v1/pool-bounds.js';

export interface ApiContext {
  readonly engine: Pick<Engine, 'status' | 'counters' | 'views' | 'read' | 'readInSlices' | 'change' | 'refreshAgents'>;
  readonly store: Pick<DurableStore, 'listTasks' | 'listLog' | 'backup' | 'noteBackup' | 'lastBackupAtMs' | 'place'>;
  readonly agents: Omit<AgentClient, 'close'>;
  readonly roster: Pick<Roster, 'ownUrl' | 'peerUrls' | 'successorUrl' | 'refresh' | 'view'>;
  readonly handover: Pick<Handover, 'isUnderWay'>;
  readonly streams: Streams;
  readonly jobFiles: Pick<JobFileParser, 'parse' | 'format'>;
  readonly metrics: Registry;
  readonly log: Logger;
  /** Rejects with the reason if the new settings are refused. */
  readonly reload: () => Promise<Answer<'reloadSettings'>>;
  readonly naming: NamingOptions;
  readonly taskDefaults: TaskDefaults;
  /** Asked for each request, since a reload replaces it. It is a promise while a new leader rereads its tokens. */
  readonly policy: () => DoorPolicy | Promise<DoorPolicy>;
  readonly keyring: () => Keyring;
  readonly masterUrl: () => string | undefined;
}
