import { StoreError } from '@paceline/engine';
import type { Database } from '../database.js';
import type { PostgresLocation } from '../types.js';

export function openPostgres(_location: PostgresLocation): Promise<Database> {
  return Promise.reject(new StoreError('bad-store', 'PostgreSQL is not supported yet.'));
}
