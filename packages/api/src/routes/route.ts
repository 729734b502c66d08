import type { ZodType } from 'zod';
import type * as shapes from '../shapes/index.js';

/** A row is handed zod and the shared schemas instead of importing them, so that only the server loads them. */
type FromShapes<Result> = (given: typeof shapes) => Result;

interface Head<Path = string, Needs = 'read' | 'team' | 'admin' | 'probe'> {
  readonly method: 'GET' | 'PUT' | 'POST' | 'PATCH' | 'DELETE';
  /** Each `:parameter` becomes a field of the request. */
  readonly path: Path;
  /**
   * A `team` route takes an admin, or a team within its pools. Only its handler and that of an `admin` route can change
   * anything. A `probe` skips every check.
   */
  readonly needs: Needs;
}

export interface Route extends Head {
  /** Whole sentences, for the manual and the OpenAPI document. */
  readonly summary: string;
  readonly request?: FromShapes<{ readonly query?: ZodType; readonly headers?: ZodType; readonly body?: ZodType }>;
  readonly response: FromShapes<ZodType>;
  /** The statuses that come with that response, if not 200 alone. */
  readonly statuses?: readonly number[];
  /** The type of the response, if it is not JSON. */
  readonly contentType?: string;
  /** The response may be long or endless, so HEAD is not offered. */
  readonly isStream?: boolean;
  /** The route speaks of this process, so a standby answers it too. */
  readonly isLocal?: boolean;
  /** A scheduler that has no tokens answers every user of the machine, and not only its own. */
  readonly isOpenWithoutTokens?: boolean;
}

export function route<Path extends string, Needs extends Route['needs'], Rest extends Omit<Route, keyof Head>>(
  method: Route['method'],
  path: Path,
  needs: Needs,
  rest: Rest,
): Head<Path, Needs> & Rest {
  return { method, path, needs, ...rest };
}
