package io.pgstream.job.pipeline;

import io.pgstream.event.Event;
import io.pgstream.job.pipeline.wire.Match;
import io.pgstream.udfs.rule.Rule;
import java.io.Serializable;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeinfo.TypeInformation;

/** The form in which events leave the pipeline. */
@Internal
public sealed interface EventForm<T> extends Serializable {
  TypeInformation<T> type();

  T of(Rule rule, Match.Wanted wanted);

  T of(Event finished);

  /** For its subscription and its time. */
  Event describe(T made);

  record Finished() implements EventForm<Event> {
    @Override
    public TypeInformation<Event> type() {
      return Event.TYPE;
    }

    @Override
    public Event of(Rule rule, Match.Wanted wanted) {
      return rule.build(wanted.change(), wanted.record());
    }

    @Override
    public Event of(Event finished) {
      return finished;
    }

    @Override
    public Event describe(Event made) {
      return made;
    }
  }

  record Lazy() implements EventForm<LazyEvent> {
    @Override
    public TypeInformation<LazyEvent> type() {
      return LazyEvent.TYPE;
    }

    @Override
    public LazyEvent of(Rule rule, Match.Wanted wanted) {
      return new LazyEvent(rule, wanted);
    }

    @Override
    public LazyEvent of(Event finished) {
      return new LazyEvent(finished);
    }

    @Override
    public Event describe(LazyEvent made) {
      return made.withoutValue();
    }
  }
}
