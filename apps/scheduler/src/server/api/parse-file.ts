// Reads the file that a request carries, on the main thread or on another.
import { parseJobFile, parsePools, type JobFile, type PlacedPool } from '@paceline/jobspec';

export interface ParseRequest {
  readonly of: 'job' | 'pools';
  readonly body: Uint8Array;
  /** The name that it was sent under. */
  readonly name: string | undefined;
}

export type ParsedFile = JobFile | PlacedPool[];

/** A job that is sent under no name is only being checked. It is read as the CLI would, so `${{ NAME }}` is a fault. */
export function parseFile({ of, body, name }: ParseRequest): ParsedFile {
  if (of === 'pools') return parsePools(body, { name });
  return parseJobFile(body, name === undefined ? { variables: new Map() } : { name });
}
