import { afterEach, beforeEach, describe, expect, it } from 'vitest';

/**
 * What every fleet store must do. Each call of `open` gives `{ store, close }` for a new fleet, which is RUNNING.
 * The caller passes the exports of the fleet package, since an import of it from here would make a circle.
 */
export function describeFleetStore(fleetPackage, name: string, open) {
  const { FLEET_STATUSES, FleetManager, parseStatusTime, requestFleetStatus } = fleetPackage;

  describe(`the fleet store on ${name}`, () => {
    const at = new Date('2031-03-04T05:06:07.089Z');
    let opened;
    let store;
    const status = async () => (await store.read())?.status;

    beforeEach(async () => {
      opened = undefined;
      opened = await open();
      store = opened.store;
    });
    afterEach(() => opened?.close());

    it('starts RUNNING, with a readable time', async () => {
      const record = await store.read();
      expect(record?.status).toBe('RUNNING');
      expect(parseStatusTime(record!.lastStatusUpdatedTime)).toBeInstanceOf(Date);
    });

    it('keeps each status with the time that it was given', async () => {
      for (const [index, from] of FLEET_STATUSES.entries()) {
        const to = FLEET_STATUSES[(index + 1) % FLEET_STATUSES.length]!;
        const when = new Date(at.getTime() + index * 1001);
        expect(await store.update(from, to, when)).toBe(true);
        const record = await store.read();
        expect(record?.status).toBe(to);
        expect(parseStatusTime(record!.lastStatusUpdatedTime)).toEqual(when);
      }
    });

    it('changes nothing when the status is not the expected one', async () => {
      const before = await store.read();
      expect(await store.update('STOPPING', 'STOPPED', at)).toBe(false);
      expect(await store.read()).toEqual(before);
    });

    it('lets exactly one of several racing updates win', async () => {
      const targets = ['STOP_REQUESTED', 'PROTECTED', 'STOP_REQUESTED', 'PROTECTED'] as const;
      const won = await Promise.all(targets.map((next) => store.update('RUNNING', next, at)));
      expect(won.filter(Boolean)).toHaveLength(1);
      expect(await status()).toBe(targets[won.indexOf(true)]);
    });

    it('leaves a record that was read alone when the status changes', async () => {
      const record = await store.read();
      await store.update('RUNNING', 'STOP_REQUESTED', at);
      expect(record?.status).toBe('RUNNING');
    });

    it('leaves the time alone for a request that changes nothing', async () => {
      const before = await store.read();
      expect(await requestFleetStatus(store, 'START_REQUESTED')).toEqual(before);
      expect(await store.read()).toEqual(before);
    });

    it('carries a stop and a start through a manager', async () => {
      const seen = [];
      const handler = async (transition) => void seen.push([transition, await status()]);
      const manager = new FleetManager({ store, handler });
      await requestFleetStatus(store, 'STOP_REQUESTED');
      await manager.round();
      expect(await status()).toBe('STOPPED');
      await requestFleetStatus(store, 'START_REQUESTED');
      await manager.round();
      expect(await status()).toBe('RUNNING');
      expect(seen).toEqual([
        ['stop', 'STOPPING'],
        ['start', 'STARTING'],
      ]);
    });

    it('keeps a request that arrives while the handler runs', async () => {
      const handler = async () => void (await requestFleetStatus(store, 'START_REQUESTED'));
      await requestFleetStatus(store, 'STOP_REQUESTED');
      await new FleetManager({ store, handler }).round();
      expect(await status()).toBe('START_REQUESTED');
    });
  });
}
