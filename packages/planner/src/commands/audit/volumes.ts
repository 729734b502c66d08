// What destroying or forgetting a volume records.
import type { Recorders } from './trail.js';

export const VOLUME_RECORDERS: Recorders<'destroyVolume'> = {
  destroyVolume({ volumes }, id, { forget }) {
    const isRepeat = !forget && volumes.byId.get(id)?.record.destroy !== undefined;
    return ({ job, instance, name, hostname, pool }) => {
      const action = forget ? 'volume.forget' : 'volume.destroy';
      const detail = `${name} of instance ${instance}, on ${hostname}`;
      return isRepeat ? [] : [{ action, object: id, job, detail, pools: pool === undefined ? [] : [pool] }];
    };
  },
};
