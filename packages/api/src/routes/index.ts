// The table of routes, and the types that follow from it.
import type { z } from 'zod';
import { AGENT_ROUTES } from './agents.js';
import { FLEET_ROUTES } from './fleet.js';
import { JOB_ROUTES } from './jobs.js';
import { LOG_ROUTES } from './log.js';
import { POOL_ROUTES } from './pools.js';
import { RECOVERY_ROUTES } from './recovery.js';
import { PROCESS_ROUTES, SCHEDULER_ROUTES } from './scheduler.js';
import { SECRET_ROUTES } from './secrets.js';
import { SETTINGS_ROUTES } from './settings.js';
import { STREAM_ROUTES } from './streams.js';
import { TASK_ROUTES } from './tasks.js';
import { VOLUME_ROUTES } from './volumes.js';

export const ROUTES = {
  ...JOB_ROUTES,
  ...TASK_ROUTES,
  ...POOL_ROUTES,
  ...SECRET_ROUTES,
  ...VOLUME_ROUTES,
  ...LOG_ROUTES,
  ...AGENT_ROUTES,
  ...STREAM_ROUTES,
  ...FLEET_ROUTES,
  ...RECOVERY_ROUTES,
  ...SETTINGS_ROUTES,
  ...SCHEDULER_ROUTES,
  ...PROCESS_ROUTES,
};

type Table = typeof ROUTES;
export type RouteName = keyof Table;

type ParametersIn<Path> = Path extends `${string}:${infer Rest}`
  ? Rest extends `${infer Parameter}/${infer Tail}`
    ? Parameter | ParametersIn<Tail>
    : Rest
  : never;
type PathFields<Name extends RouteName> = Readonly<Record<ParametersIn<Table[Name]['path']>, string>>;
type PartsOf<Name extends RouteName> = Table[Name] extends { request: (shapes: never) => infer Parts } ? Parts : object;
type BodyField<Body> = undefined extends Body ? { readonly body?: Body } : { readonly body: Body };

/** What a client gives: the path's parameters, the body if the route has one, and any of its query and headers. */
export type ApiRequest<Name extends RouteName> = PathFields<Name> &
  (PartsOf<Name> extends { body: infer Body } ? BodyField<z.input<Body>> : unknown) & {
    readonly [Part in Exclude<keyof PartsOf<Name>, 'body'>]?: Partial<z.output<PartsOf<Name>[Part]>>;
  } & { readonly signal?: AbortSignal };

/** What a handler gets: the same, checked and with its defaults. */
export type CheckedRequest<Name extends RouteName> = PathFields<Name> & {
  readonly [Part in keyof PartsOf<Name>]: z.output<PartsOf<Name>[Part]>;
};

export type Answer<Name extends RouteName> = z.output<ReturnType<Table[Name]['response']>>;
