// Finds the apps in whatever Marathon takes or answers with: an app, `{ app }`, `{ apps }` or a tree of groups.
import { posix } from 'node:path';
import { isMap } from '../../plain-data.js';
import { jobNameOf, type Draft } from '../common.js';
import { Fields, type Finding } from '../fields.js';
import { convertApp, NO_START_ORDER } from './app.js';

interface Parent {
  readonly id: string;
  readonly enforceRole: boolean;
  /** What is wrong with a group holds for every app in it. */
  readonly findings: readonly Finding[];
}

const ROOT: Parent = { id: '/', enforceRole: false, findings: [] };

export function convertMarathon(value: unknown): Draft[] {
  const fields = new Fields(value);
  if (fields.has('app')) return [convertMember(fields.raw('app'), ROOT)];
  return ['apps', 'groups', 'pods'].some((key) => fields.has(key))
    ? convertGroup(value, ROOT)
    : [convertMember(value, ROOT)];
}

function convertGroup(value: unknown, parent: Parent): Draft[] {
  const group = new Fields(value, ['group']);
  const id = posix.resolve(parent.id, group.text('id') ?? '');
  const enforceRole = group.flag('enforceRole') ?? parent.enforceRole;
  const [members, groups] = [[...group.list('apps'), ...group.list('pods')], group.list('groups')];
  group.refuse('dependencies', NO_START_ORDER);
  group.skip('version');
  const inner = { id, enforceRole, findings: [...parent.findings, ...group.finish()].slice(0, 20) };
  if (members.length + groups.length === 0 && inner.findings.some(({ kind }) => kind === 'invalid')) {
    return [{ source: id, findings: inner.findings }];
  }
  return [...members.map((app) => convertMember(app, inner)), ...groups.flatMap((each) => convertGroup(each, inner))];
}

function convertMember(value: unknown, parent: Parent): Draft {
  const app = new Fields(value ?? 'nothing');
  const givenId = app.text('id');
  const id = posix.resolve(parent.id, givenId ?? '');
  const source = givenId === undefined ? `an app in ${parent.id}` : id;
  if (app.has('containers')) {
    const message = 'containers: this is a pod, and pods are not supported. Give each container a job of its own.';
    return { source, findings: [{ kind: 'invalid', path: 'containers', message }] };
  }
  const name = givenId === undefined ? '' : jobNameOf(id);
  if (name === '' && isMap(value)) app.invalid('id', 'must be given, with ASCII letters or digits in it');
  const job = convertApp(app, { id, name, enforceRole: parent.enforceRole });
  return { source, job, findings: [...parent.findings, ...app.finish()] };
}
