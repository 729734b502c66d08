import type { Offers } from '../../cluster/offers.js';
import type { JobTable } from '../../jobs/job-table.js';
import type { Earmarks } from '../earmarks/earmarks.js';
import type { OfferIndex } from '../offer-index.js';
import type { PendingWork } from '../pending-work.js';
import type { Surroundings } from '../stages.js';

export interface HomeNeeds extends Surroundings {
  readonly offers: Offers;
  readonly jobs: JobTable;
  readonly work: PendingWork;
  readonly index: OfferIndex;
  readonly earmarks: Earmarks;
}
