// Finds the apps and pods in whatever Marathon takes or answers with: an app, `{ app }`, `{ apps }` or a tree of groups.
import { posix } from 'node:path';
import { isMap, unlessEmpty } from '../../plain-data.js';
import { jobNameOf, type Draft } from '../common.js';
import { Fields, type Finding } from '../fields.js';
import { convertApp } from './app.js';
import { convertDependencies, dependenciesOf, indexApps, type AppsById, type Dependency } from './dependencies.js';
import { convertPod } from './pod.js';
import { showsDcos } from './roles.js';

interface Group {
  readonly id: string;
  readonly enforceRole: boolean;
  /** Its own, and those of the groups around it. */
  readonly dependencies: readonly Dependency[];
  /** What is wrong with a group holds for every app in it. */
  readonly findings: readonly Finding[];
}

/** An app that has been found. Without `value`, it stands for a group that is too broken to have any. */
export interface MarathonApp {
  readonly id: string;
  readonly group: Group;
  readonly value?: unknown;
}

const ROOT: Group = { id: '/', enforceRole: false, dependencies: [], findings: [] };

export function findMarathonApps(value: unknown): MarathonApp[] {
  const fields = new Fields(value);
  // The status of a pod has the pod in `spec`.
  const inner = ['app', 'spec'].find((key) => fields.has(key));
  if (inner !== undefined) return [memberOf(fields.raw(inner), ROOT)];
  return ['apps', 'groups', 'pods'].some((key) => fields.has(key)) ? appsOfGroup(value, ROOT) : [memberOf(value, ROOT)];
}

/** An app can depend on a group, and takes its cluster's defaults, so each is converted in the light of `all`. */
export function marathonConverter(all: readonly MarathonApp[]): (app: MarathonApp) => Draft {
  const apps = indexApps(all.map(({ id }) => id));
  const isDcos = all.some(({ value }) => showsDcos(new Fields(value)));
  return (app) => convertMember(app, apps, isDcos);
}

function appsOfGroup(value: unknown, parent: Group): MarathonApp[] {
  const fields = new Fields(value, ['group']);
  const id = posix.resolve(parent.id, fields.text('id') ?? '');
  const enforceRole = fields.flag('enforceRole') ?? parent.enforceRole;
  const [members, groups] = [[...fields.list('apps'), ...fields.list('pods')], fields.list('groups')];
  const dependencies = [...parent.dependencies, ...dependenciesOf(fields, id)];
  fields.skip('version');
  const group = { id, enforceRole, dependencies, findings: [...parent.findings, ...fields.finish()].slice(0, 20) };
  if (members.length + groups.length === 0 && group.findings.some(({ kind }) => kind === 'invalid'))
    return [{ id, group }];
  return [...members.map((app) => memberOf(app, group)), ...groups.flatMap((each) => appsOfGroup(each, group))];
}

function memberOf(value: unknown, group: Group): MarathonApp {
  return { id: posix.resolve(group.id, new Fields(value).text('id') ?? ''), group, value: value ?? 'nothing' };
}

function convertMember({ id, group, value }: MarathonApp, apps: AppsById, isDcos: boolean): Draft {
  if (value === undefined) return { source: id, findings: group.findings };
  const app = new Fields(value);
  const hasId = app.text('id') !== undefined;
  const source = hasId ? id : `an app in ${group.id}`;
  const name = hasId ? jobNameOf(id) : '';
  if (name === '' && isMap(value)) app.invalid('id', 'must be given, with ASCII letters or digits in it');
  const convert = app.has('containers') ? convertPod : convertApp;
  const job = convert(app, { id, name, enforceRole: group.enforceRole }, isDcos);
  const after = convertDependencies(app, id, [...group.dependencies, ...dependenciesOf(app, id)], apps);
  return { source, job: { ...job, after: unlessEmpty(after) }, findings: [...group.findings, ...app.finish()] };
}
