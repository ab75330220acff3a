/** The controls that fix the size of the effort layer's cells, which otherwise follows the zoom. */

import { useId } from "react";
import { Button } from "../controls/parts";
import type { Filters } from "../state/schema";
import { useWords } from "../words";
import { degreesText } from "./describeCell";
import { SIZES } from "./grids";
import { effortWords } from "./words";

interface Props {
  fixed: number | undefined;
  onChange: (changes: Filters) => void;
}

export function CellSizeChoice({ fixed, onChange }: Props) {
  const words = useWords();
  const own = effortWords(words);
  const id = useId();
  const sizes = [...new Set(SIZES.concat(fixed ?? []))].sort((a, b) => a - b);
  return (
    <div>
      <label className="map-label" htmlFor={id}>
        {own.size}
      </label>
      <select
        id={id}
        className="field"
        value={fixed ?? ""}
        onChange={({ target }) => onChange({ cell: Number(target.value) || undefined })}
      >
        <option value="">{own.automatic}</option>
        {sizes.map((size) => (
          <option key={size} value={size}>
            {degreesText(words, size)}
          </option>
        ))}
      </select>
    </div>
  );
}

/** Says which grid a list has, and offers to draw it if the map may be drawing another. */
export function ListedCells({ size, fixed, onChange }: Props & { size: number }) {
  const words = useWords();
  const own = effortWords(words);
  const listed = own.listed(degreesText(words, size));
  if (fixed) return <p className="map-note">{listed}</p>;
  return (
    <>
      <p className="map-note">
        {listed} {own.followsZoom}
      </p>
      <div className="map-choices">
        <Button onClick={() => onChange({ cell: size })}>{own.fix}</Button>
      </div>
    </>
  );
}
