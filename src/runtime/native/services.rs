//! The routines of [`Service`](crate::runtime::abi::Service) that print, read and make arrays and strings.

use super::Runtime;
use super::address::CHUNK_BYTES;
use super::heap::Need;
use super::memory::OutOfMemory;
use super::output::Sink;
use super::stop::{Evidence, Stop};
use super::value::Value;
use crate::runtime::fault::Fault;
use crate::runtime::layout::{Header, Kind};
use crate::runtime::text::Numeral;

impl Runtime {
    /// What ends a process that has nothing left to do.
    pub(super) fn finish(&mut self) -> Stop {
        if self.gc.dump {
            // What was printed comes before the dump, on a pipe as on a terminal.
            if let Err(stop) = self.output.flush() {
                return stop;
            }
            // The dump is wanted even if the heap is too full to go on.
            let _ = self.collect(Need::Full, &mut []);
        }
        Stop::Quietly
    }

    pub(super) fn print(&mut self, value: Value) -> Result<Value, Stop> {
        if self.gc.dump {
            self.result = value;
        }
        self.printer.print(value, &mut self.output)?;
        self.output.put(b"\n")?;
        Ok(value)
    }

    pub(super) fn read_integer(&mut self) -> Result<Value, Stop> {
        self.output.flush()?;
        if self.process.is_child() { Ok(Value::FALSE) } else { self.input.next_integer() }
    }

    pub(super) fn new_array(&mut self, length: i32, kind: Kind) -> Result<Value, Stop> {
        let negative = |_| Stop::raised(Fault::NegativeArraySize, Value(length as u64), Value::NULL);
        let header = Header::new(kind, 0, u32::try_from(length).map_err(negative)?);
        let array = self.new_object(header, &mut [])?;
        array.first_field().region(header.words() - 1).fill(Value::NULL);
        Ok(array)
    }

    pub(super) fn concat(&mut self, parts: &mut [Value]) -> Result<Value, Stop> {
        let too_long = |_| Stop::Failed(Fault::OutOfMemory, Evidence::LongString);
        let length =
            i32::try_from(parts.iter().map(|part| part.text().len()).sum::<usize>()).map_err(too_long)?;
        let string = self.new_object(Header::new(Kind::Bytes, 0, length as u32), parts)?;
        let free = self.heap.free();
        let may_overrun = string.region().end == free.start && free.bytes() >= CHUNK_BYTES;
        let mut offset = 0;
        for text in parts.iter().map(|part| part.text()) {
            if may_overrun {
                string.first_field().store_chunks(offset, text);
            } else {
                string.first_field().store_bytes(offset, text);
            }
            offset += text.len();
        }
        Ok(string)
    }

    /// The array and its strings share one reservation, so that none of them moves before all are made.
    pub(super) fn arguments(&mut self) -> Result<Value, Stop> {
        let texts = self.arguments.clone().skip(1);
        let string_header = |text: &[u8]| Header::new(Kind::Bytes, 0, text.len() as u32);
        let array_header = Header::new(Kind::Values, 0, texts.clone().count() as u32);
        let string_words: usize = texts.clone().map(|text| string_header(text).words()).sum();
        let words = array_header.words() + string_words;
        let array = Value::new_object(self.allocate(Need::Young(words), &mut [])?, array_header);
        let mut next = array.region().end;
        for (slot, text) in array.fields().slots().zip(texts) {
            let string = Value::new_object(next, string_header(text));
            string.first_field().store_bytes(0, text);
            slot.store(string);
            next = string.region().end;
        }
        Ok(array)
    }

    #[inline(always)]
    fn new_object(&mut self, header: Header, held: &mut [Value]) -> Result<Value, OutOfMemory> {
        Ok(Value::new_object(self.allocate(Need::object(header.words()), held)?, header))
    }
}

pub fn parse_int(string: Value) -> Result<i32, Stop> {
    let number = Numeral::parse(string.text()).and_then(|number| number.try_into().ok());
    number.ok_or(Stop::raised(Fault::NotANumber, string, Value::NULL))
}
