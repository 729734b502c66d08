import { isIP } from 'node:net';
import { MASTER_PORT, parseHttpAddress } from './address.js';

interface MasterInfo {
  readonly hostname?: string;
  readonly port?: number;
  readonly address?: { readonly hostname?: string; readonly ip?: string; readonly port?: number };
}

export interface RegisteredMaster {
  readonly url: string;
  readonly ip: string | undefined;
}

/** The leader first, which has the lowest sequence number. The numbers are zero-padded, so text order will do. */
export function contendingZnodes(children: readonly string[]): string[] {
  return children.filter((name) => /^json\.info_\d{10}$/.test(name)).sort();
}

/** Undefined if the data is not a master's. */
export function masterOfZnode(data: Buffer | undefined): RegisteredMaster | undefined {
  try {
    const { address, hostname, port } = JSON.parse(String(data)) as MasterInfo;
    const host = [address?.hostname, address?.ip, hostname].find(Boolean);
    if (host === undefined) return undefined;
    const authority = `${host.includes(':') ? `[${host}]` : host}:${address?.port ?? port ?? MASTER_PORT}`;
    return { url: parseHttpAddress(authority, MASTER_PORT), ip: isIP(address?.ip ?? '') ? address?.ip : undefined };
  } catch {
    return undefined;
  }
}
