import { useCallback, useLayoutEffect, useRef, useState } from "react";
import { flushSync } from "react-dom";

const NEAR_BOTTOM_PX = 24;

/** Keeps the end in view as the content grows, until the user scrolls up or sends `message`. */
export function useFollowing(message: string | undefined) {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  const place = useRef({ following: true, top: 0 });
  const [following, setFollowing] = useState(true);

  const follow = useCallback(() => {
    const box = scroller.current;
    if (!box) return;
    box.scrollTop = box.scrollHeight;
    place.current = { following: true, top: box.scrollTop };
    setFollowing(true);
  }, []);

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box || !content.current) return;
    const notePlace = () => {
      const atBottom = box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_BOTTOM_PX;
      // Growth also moves the bottom away, so only a move upwards ends the following.
      const stays = place.current.following && box.scrollTop >= place.current.top;
      place.current = { following: atBottom || stays, top: box.scrollTop };
      setFollowing(place.current.following);
    };
    const observer = new ResizeObserver(() => place.current.following && follow());
    observer.observe(box);
    observer.observe(content.current);
    box.addEventListener("scroll", notePlace);
    return () => {
      observer.disconnect();
      box.removeEventListener("scroll", notePlace);
    };
  }, [follow]);

  useLayoutEffect(() => {
    if (message) follow();
  }, [message, follow]);

  /** Keeps the scroll position through a change that adds content above it. */
  const keepPlace = (change: () => void) => {
    const box = scroller.current;
    if (!box) return;
    const fromBottom = box.scrollHeight - box.scrollTop;
    flushSync(change);
    box.scrollTop = box.scrollHeight - fromBottom;
  };

  return { scroller, content, following, follow, keepPlace };
}
