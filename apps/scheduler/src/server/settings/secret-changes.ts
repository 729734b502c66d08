// What a reload finds changed inside the files that the settings name. It tells names and dates, and no secret.
import { isDeepStrictEqual } from 'node:util';
import type { ConnectionOptions } from '@paceline/mesos';
import { accessText, type Token } from '../api/tokens.js';
import type { Peer } from './secrets.js';
import type { SettingName } from './table.js';

export interface TokenChanges {
  readonly added: readonly string[];
  readonly removed: readonly string[];
}

/** Each token is told by its name and access, so one that was replaced is both added and removed. */
export function tokenChanges(before: readonly Token[], after: readonly Token[]): TokenChanges | undefined {
  const missingFrom = (others: readonly Token[], tokens: readonly Token[]): string[] =>
    tokens
      .filter((token) => !others.some((other) => isDeepStrictEqual(token, other)))
      .map((token) => `${token.name}:${accessText(token)}`);
  const [added, removed] = [missingFrom(before, after), missingFrom(after, before)];
  return added.length + removed.length > 0 ? { added, removed } : undefined;
}

/** The settings whose files hold something else than when the scheduler started. */
export function peerChanges(peer: Peer, before: ConnectionOptions, after: ConnectionOptions): SettingName[] {
  const contents = ({ ca, clientCertificate, credentials }: ConnectionOptions): [SettingName, unknown][] => [
    [`${peer}SecretFile`, credentials?.secret],
    [`${peer}Ca`, ca],
    [`${peer}Cert`, clientCertificate?.cert],
    [`${peer}Key`, clientCertificate?.key],
  ];
  const old = new Map(contents(before));
  return contents(after).flatMap(([name, content]) => (content === old.get(name) ? [] : [name]));
}
