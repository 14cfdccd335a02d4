//! Errors that name a line of a `.pipeline` file.
//!
//! Only a trait's own attribute can word its error, so generated code asks for each bound through a trait that it
//! declares with this macro. The trait holds wherever the real one does, and its words can use its parameters.
//!
//! `rustc` chooses an impl as soon as it knows `Self`, and would then blame the other arguments for not fitting it. So
//! where `Self` is inferred, it comes from the last argument.

use std::marker::PhantomData;

/// The two generic arguments of a located call that cannot be inferred: its line, and how many arguments it has.
pub struct At<const LINE: usize, Args>(pub PhantomData<Args>);

/// `__located!(KIND NAME "message" "label" "note")`
#[doc(hidden)]
#[macro_export]
macro_rules! __located {
    (@declare [$name:ident $message:tt $label:tt $note:tt] [$($generics:tt)*] [$($names:tt)*] [$($real:tt)+]
        [$($signature:tt)+] $body:block
    ) => {
        #[diagnostic::on_unimplemented(message = $message, label = $label, note = $note)]
        trait $name<$($generics)*, const LINE: usize>: ::core::marker::Sized {
            $($signature)+;
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*, T: $($real)+, const LINE: usize> $name<$($names)*, LINE> for T {
            #[inline(always)]
            $($signature)+ $body
        }
    };
    (Pass $($words:tt)+) => {
        $crate::__located!(@declare [$($words)+] [L: $crate::Level] [L] [$crate::Pass<L>]
            [fn table(make: $crate::__private::MakeFn<L, Self>) -> $crate::__private::Table<L, Self>]
            { $crate::__private::Table::of_type(make) });
    };
    (BoxedPass $($words:tt)+) => {
        $crate::__located!(@declare [$($words)+] [L: $crate::Level] [L] [$crate::Pass<L>]
            [fn boxed<'x>(
                make: $crate::__private::MakeFn<L, Self>,
                site: &$crate::Site<'_, L::Ir>,
            ) -> $crate::__private::Boxing<'x, L> where Self: 'x]
            { match make(site) {
                ::core::result::Result::Ok(pass) => ::core::result::Result::Ok(::std::boxed::Box::new(pass)),
                ::core::result::Result::Err(error) => ::core::result::Result::Err(error),
            } });
    };
    (Predicate $($words:tt)+) => {
        $crate::__located!(@declare [$($words)+] [L: $crate::Level] [L] [$crate::Predicate<L>]
            [fn table(make: $crate::__private::MakeFn<L, Self>) -> $crate::__private::PredicateTable<L, Self>]
            { $crate::__private::PredicateTable::of_type(make) });
    };
    (Adaptor $($words:tt)+) => {
        $crate::__located!(@declare [$($words)+] [P: $crate::Level, C: $crate::Level<Ir = P::Ir>] [P, C]
            [$crate::Adaptor<P, C>]
            [fn table(make: $crate::__private::MakeFn<P, Self>) -> $crate::__private::AdaptorTable<P, C, Self>]
            { $crate::__private::AdaptorTable::of_type(make) });
    };
    (Buildable $($words:tt)+) => {
        $crate::__located!(@declare [$($words)+] [I: $crate::Ir, Args, Way] [I, Args, Way]
            [$crate::__private::Buildable<I, Args, Way>]
            [fn maker(_: Way, _: ::core::marker::PhantomData<Self>) -> fn(&$crate::Site<'_, I>) -> ::core::result::Result<Self, I::Error>]
            { T::build });
    };
    (Call $($words:tt)+) => {
        $crate::__located!(@declare [$($words)+] [U, Cx, Args: $crate::__private::Inferred, Shape, R, W, Way, Out]
            [U, Cx, Args, Shape, R, W, Way, Out]
            [$crate::__private::Call<U, Cx, Args, Shape, Returned = R, Wanted = W, Way = Way, Out = Out>]
            [fn apply<E>(
                _: $crate::__private::At<LINE, Args>,
                function: &mut Self,
                unit: U,
                cx: Cx,
                convert: impl ::core::ops::FnOnce($crate::__private::Wants<W, E, Way>, R) -> ::core::result::Result<W, E>,
                args: impl ::core::ops::FnOnce(Args::Types) -> Args,
            ) -> ::core::result::Result<Out, E>]
            { $crate::__private::Call::call(function, unit, cx, convert, args(Args::TYPES)) });
    };
    (Lend $($words:tt)+) => {
        $crate::__located!(@declare [$($words)+] ['a, Taken] ['a, Taken] [$crate::__private::Lend<'a, Taken>]
            [fn lend(_: ::core::marker::PhantomData<Taken>, argument: &'a Self) -> Taken]
            { $crate::__private::Lend::lend(argument) });
    };
    (Yields $($words:tt)+) => {
        $crate::__located!(@declare [$($words)+] [Wanted, E, Way, Shape] [Wanted, E, Way, Shape]
            [$crate::__private::Yields<Wanted, E, Way, Shape>]
            [fn convert(_: $crate::__private::Wants<Wanted, E, Way>, returned: Self) -> ::core::result::Result<Wanted, E>]
            { $crate::__private::Yields::into_wanted(returned) });
    };
    (Walk $($words:tt)+) => {
        $crate::__located!(@walk [$($words)+] Walk Walker);
    };
    (ParallelWalk $($words:tt)+) => {
        $crate::__located!(@walk [$($words)+] ParallelWalk ParallelWalker);
    };
    (@walk $words:tt $walk:ident $walker:ident) => {
        $crate::__located!(@declare $words [P: $crate::Level, Args] [P, Args] [$crate::$walk<P, Args>]
            [fn visit(parent: $crate::Unit<'_, P>, walker: &mut $crate::$walker<'_, P, Self, Args>) -> $crate::WalkResult<P>
                where Self: $crate::Level]
            { <T as $crate::$walk<P, Args>>::walk(parent, walker) });
    };
}
