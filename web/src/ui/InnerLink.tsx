import type { ComponentProps, MouseEvent } from "react";

interface Props extends ComponentProps<"a"> {
  href: string;
  follow: () => void;
}

/** A link within the page. It opens without a reload, unless the user asks for a new tab. */
export function InnerLink({ follow, href, ...rest }: Props) {
  const click = (event: MouseEvent) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    follow();
  };
  return <a href={href} onClick={click} {...rest} />;
}
