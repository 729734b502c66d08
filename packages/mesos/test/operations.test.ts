import { decodeEvent, encodeCall } from '@paceline/mesos/codec';
import { decode, encode } from '@paceline/mesos-kit/wire';
import { expect, it } from 'vitest';
import { encodeSubscribe } from '../src/client/framework.js';
import { FRAMEWORK } from './scripted-master.js';

const UUID = Buffer.alloc(16, 7);
const IDS = { operation_id: { value: 'op' }, agent_id: { value: 'a' } };
const ADDRESS = { operationId: 'op', agentId: 'a' };
const read = (bytes) => decode('scheduler.Call', Buffer.from(bytes));

it.each([
  [
    { ...IDS, state: 'OPERATION_FINISHED', uuid: { value: UUID.toString('base64') } },
    { ...ADDRESS, state: 'OPERATION_FINISHED', uuid: UUID.toString('hex') },
  ],
  [
    { operation_id: IDS.operation_id, state: 'OPERATION_ERROR', message: 'No.' },
    { operationId: 'op', state: 'OPERATION_ERROR', message: 'No.' },
  ],
])('decodes operation feedback (%#)', (status, update) => {
  const bytes = encode('scheduler.Event', { type: 'UPDATE_OPERATION_STATUS', update_operation_status: { status } });
  expect(decodeEvent(bytes)).toEqual({ type: 'operation-update', update });
});

it('acknowledges and reconciles operations', () => {
  expect(
    read(encodeCall('f', { type: 'acknowledge-operation', ...ADDRESS, uuid: UUID.toString('hex') })),
  ).toMatchObject({
    type: 'ACKNOWLEDGE_OPERATION_STATUS',
    acknowledge_operation_status: { ...IDS, uuid: UUID.toString('base64') },
  });
  expect(read(encodeCall('f', { type: 'reconcile-operations', operations: [ADDRESS] }))).toMatchObject({
    type: 'RECONCILE_OPERATIONS',
    reconcile_operations: { operations: [IDS] },
  });
});

it("lifts the master's minimum only for the roles that ask", () => {
  const filtersOf = (options) => read(encodeSubscribe(options, undefined)).subscribe.framework_info.offer_filters;
  expect(filtersOf(FRAMEWORK)).toBeUndefined();
  expect(filtersOf({ ...FRAMEWORK, rolesWithoutMinimum: ['prod'] })).toEqual({
    prod: { min_allocatable_resources: {} },
  });
});
