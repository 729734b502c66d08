import { Agent, type buildConnector } from 'undici';

export const PROTOBUF = 'application/x-protobuf';
/** An answer that keeps arriving may take this many times the longest silence. */
export const SILENCES_PER_ANSWER = 4;

export interface ConnectionOptions {
  /** For HTTP basic authentication. */
  readonly credentials?: { readonly principal: string; readonly secret: string } | undefined;
  /** The PEM certificates to trust. With them, masters are reached over TLS whatever their address says. */
  readonly ca?: string | Buffer | undefined;
  /** A PEM certificate chain and its key, for a server that asks for one. Like `ca`, it turns TLS on. */
  readonly clientCertificate?: { readonly cert: string | Buffer; readonly key: string | Buffer } | undefined;
}

/** Names and values in turn, which is the form that undici reads fastest. */
export function requestHeaders({ credentials }: ConnectionOptions, contentType: string): string[] {
  const headers = ['content-type', contentType, 'accept', contentType];
  if (credentials) {
    const token = Buffer.from(`${credentials.principal}:${credentials.secret}`).toString('base64');
    headers.push('authorization', `Basic ${token}`);
  }
  return headers;
}

/** ZooKeeper, offers and a bare `host:port` name no scheme, so having certificates is what asks for TLS. */
export function asksForTls({ ca, clientCertificate }: ConnectionOptions): boolean {
  return ca !== undefined || clientCertificate !== undefined;
}

export function masterEndpoint(master: string, path: string, options: ConnectionOptions): URL {
  const base = asksForTls(options) ? master.replace(/^http:/, 'https:') : master;
  return new URL(base.replace(/\/$/, '') + path);
}

/** A dispatcher for occasional requests to any host. */
export function createAgent(connect: buildConnector.connector, silenceMs: number): Agent {
  return new Agent({ connect, headersTimeout: silenceMs, bodyTimeout: silenceMs });
}

export function firstValue(header: string | string[] | undefined): string | undefined {
  return Array.isArray(header) ? header[0] : header;
}
