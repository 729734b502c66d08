import { route } from './route.js';

export const VOLUME_ROUTES = {
  listVolumes: route('GET', '/v1/volumes', 'read', {
    summary: 'Lists the persistent volumes, in the order of their ids.',
    request: ({ volumesQuery }) => ({ query: volumesQuery }),
    response: ({ page, volume }) => page(volume),
  }),
  destroyVolume: route('DELETE', '/v1/volumes/:id', 'team', {
    summary: 'Erases a volume that no task has, once Mesos offers it. With `forget`, it only drops the record.',
    request: ({ destroyVolumeQuery }) => ({ query: destroyVolumeQuery }),
    response: ({ volume }) => volume,
  }),
};
