import { MASTER_PORT, parseHttpAddress } from './address.js';

interface MasterInfo {
  readonly hostname?: string;
  readonly port?: number;
  readonly address?: { readonly hostname?: string; readonly ip?: string; readonly port?: number };
}

/** The contender with the lowest sequence number leads. The numbers are zero-padded, so text order will do. */
export function leadingZnode(children: readonly string[]): string | undefined {
  return children.filter((name) => /^json\.info_\d{10}$/.test(name)).sort()[0];
}

/** Throws if the data is not a master's. */
export function masterUrlOfZnode(data: Buffer | undefined): string {
  const info = JSON.parse(String(data)) as MasterInfo;
  const host = [info.address?.hostname, info.address?.ip, info.hostname].find(Boolean);
  if (host === undefined) throw new TypeError('it names no host');
  const port = info.address?.port ?? info.port ?? MASTER_PORT;
  return parseHttpAddress(`${host.includes(':') ? `[${host}]` : host}:${port}`, MASTER_PORT);
}
